"""The kernels of the searches that work on a table's rows. They are imported late, to keep imports quick."""
