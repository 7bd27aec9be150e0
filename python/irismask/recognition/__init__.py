"""What a recogniser takes from a segmented eye."""
