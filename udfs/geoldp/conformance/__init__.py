"""Whether another client's reports follow a protocol, judged from reports whose true answers are known."""
