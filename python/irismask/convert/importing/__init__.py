"""Models of SegNet's forks of Caffe, as runs of stock layers. docs/importing.md says what is taken."""
