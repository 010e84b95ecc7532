"""What a recording says, and when. It takes PyTorch."""
