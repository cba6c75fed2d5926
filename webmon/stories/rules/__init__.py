"""The rules. Each is a pure function that makes claims, and PRECEDENCE in telling.py gives their order."""
