"""Images, masks and datasets: reading, pairing, splitting, packing and rendering them."""
