"""Graphs that are typed a line at a time: edge lists, tables of edges and tables of tasks."""
