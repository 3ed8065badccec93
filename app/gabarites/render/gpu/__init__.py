"""What is kept on the GPU: programs, and models at each level of detail."""
