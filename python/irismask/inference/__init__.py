"""From images to masks, with any trained model on any engine."""
