"""What a set's ground truth says about each of `lite`'s maps, and where it says nothing."""
