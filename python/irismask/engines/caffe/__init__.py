"""The reference engine: the `caffe` binary and pycaffe, each in a process of its own."""
