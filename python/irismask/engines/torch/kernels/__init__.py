"""Fast forms of layers as plain torch functions. They know nothing of prototxts."""
