"""What ships in an app. It imports only the standard library, numpy, h3 and cryptography."""
