"""Runs vmbpf on real processes and reads the kernel's own account of them. Start at lab.py."""
