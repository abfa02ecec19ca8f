"""One reader for each data format: images, tables, videos and labelled datasets."""
