"""The torch engine: Caffe's files, run by PyTorch."""
