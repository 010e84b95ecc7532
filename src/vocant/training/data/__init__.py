"""Turn recordings and their transcripts into a data set of codes and phonemes."""
