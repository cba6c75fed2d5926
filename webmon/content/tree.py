"""The elements of a page that hold its blocks, rebuilt from the blocks' places."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from webmon.content.blocks import Block, Step

_TEXT = Step("")


@dataclass(eq=False, slots=True)
class Node:
    """An element, which holds the blocks from `start` up to `end`. Each block is also a node, with no tag."""

    step: Step
    start: int
    end: int
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    @property
    def lines(self) -> range:
        return range(self.start, self.end)

    def ancestors(self) -> list["Node"]:
        """The nearest first, without the root."""
        found, node = [], self.parent
        while node and node.parent:
            found.append(node)
            node = node.parent
        return found


class Tree:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.root = Node(Step("body"), 0, len(blocks))
        self.leaves: list[Node] = []  # one for each block
        stack = [self.root]
        for at, block in enumerate(blocks):
            steps, depth = block.place, 0
            while depth < min(len(steps), len(stack) - 1) and stack[depth + 1].step == steps[depth]:
                depth += 1
                stack[depth].end = at + 1
            del stack[depth + 1 :]
            for step in (*steps[depth:], _TEXT):
                stack.append(Node(step, at, at + 1, stack[-1]))
                stack[-2].children.append(stack[-1])
            self.leaves.append(stack.pop())
