"""The measures of the model card: boundaries, hard views, blinks, portraits and false finds."""
