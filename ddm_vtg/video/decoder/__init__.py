"""What runs in the child process that opens a video file."""
