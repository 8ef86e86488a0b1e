"""How far builds of one contract disagree, and about what.

A *contract* gives the types of an input and an output, with examples and properties. A *build* implements it.
`study` runs the steps in order:

1. `reading` reads the files and the arguments, and runs none of the user's code.
2. `running` starts a process for the contract and one for each build. `children` is the code inside them.
3. `inputs` gathers a pool of inputs, and `table` holds each build's first answer to each.
4. `repeats` asks again, to see whether the answers stay.
5. `explaining` sorts the disagreements by cause, and finds a simple input and a condition for each.
6. `concluding` works out the figures, and returns a `Diff`.
"""
