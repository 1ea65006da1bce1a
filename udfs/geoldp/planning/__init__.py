"""What a protocol will cost in error and in privacy, before it ships."""
