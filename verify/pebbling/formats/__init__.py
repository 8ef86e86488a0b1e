"""A reader for each format of DAG files. Each gives the graph that the file means, or names the fault."""
