"""The rules that explain a part of a diff, as an echo of some story or as minor."""
