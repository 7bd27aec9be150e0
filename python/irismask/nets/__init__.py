"""The generator: every net and solver, in layers that unmodified BVLC Caffe 1.0 runs."""
