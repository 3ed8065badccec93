"""Works out which way a model stands and how large it is."""
