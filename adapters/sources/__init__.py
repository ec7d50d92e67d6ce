"""The kinds of Source, each as a tree of files."""
