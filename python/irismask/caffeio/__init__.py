"""Caffe's file formats: prototxt, caffemodel, solverstate and LMDB records."""
