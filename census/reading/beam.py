"""CTC prefix beam search through a weighted acceptor, compiled by numba."""

import numba
import numpy as np

REGION_MARK = 128  # in a spelt path, REGION_MARK + n says that region n starts here
_DEEPEST_EPSILONS = 256


@numba.njit(cache=True, nogil=True)
def search(
    frames: np.ndarray,
    first_arcs: np.ndarray,
    labels: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
    finals: np.ndarray,
    regions: np.ndarray,
    width: int,
    floor: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The accepted paths that survive: their symbols, CTC probability and graph probability.

    `frames` holds each frame's symbol probabilities. A path is a node in a tree of prefixes,
    and all alignments of it are summed. At most `width` paths are kept at each frame, and none
    below `floor` times the best.
    """
    room = len(frames) * width + 1
    parent, arc_in = np.empty(room, np.int32), np.empty(room, np.int32)
    first_child, sibling = np.empty(room, np.int32), np.empty(room, np.int32)
    place, prior = np.empty(room, np.int32), np.empty(room)  # place: in the beam, or -1
    first_child[0], place[0], prior[0], nodes = -1, 0, 1.0, 1

    most = 40 * width
    beam, size = np.zeros(width, np.int32), 1
    on_blank, on_symbol = np.ones(width), np.zeros(width)
    next_node, next_parent, next_arc = np.empty((3, most), np.int32)
    next_blank, next_symbol, next_prior, scores = np.empty((4, most))
    pending, pending_prior = np.empty(_DEEPEST_EPSILONS, np.int32), np.empty(_DEEPEST_EPSILONS)

    for frame in frames:
        best, loudest = 0.0, 0.0
        for symbol in range(1, len(frame)):
            loudest = max(loudest, frame[symbol])
        for i in range(size):
            node = beam[i]
            next_node[i], next_prior[i] = node, prior[node]
            next_blank[i] = (on_blank[i] + on_symbol[i]) * frame[0]
            next_symbol[i] = on_symbol[i] * frame[labels[arc_in[node]]] if node else 0.0
            best = max(best, (next_blank[i] + next_symbol[i]) * prior[node])
        count = size
        for i in range(size):
            node, either = beam[i], on_blank[i] + on_symbol[i]
            last = labels[arc_in[node]] if node else 0
            pending[0], pending_prior[0], depth = (
                targets[arc_in[node]] if node else 0,
                prior[node],
                1,
            )
            while depth:
                depth -= 1
                state, so_far = pending[depth], pending_prior[depth]
                if either * loudest * so_far < best * floor:
                    continue
                for arc in range(first_arcs[state], first_arcs[state + 1]):
                    label, graph = labels[arc], so_far * chances[arc]
                    if label == 0:
                        pending[depth], pending_prior[depth] = targets[arc], graph
                        depth += 1
                        continue
                    # A doubled letter needs a blank between its two halves.
                    ink = (on_blank[i] if label == last else either) * frame[label]
                    if ink * graph <= best * floor:
                        continue
                    best = max(best, ink * graph)
                    child = first_child[node]
                    while child >= 0 and (arc_in[child] != arc or prior[child] != graph):
                        child = sibling[child]
                    if child >= 0 and place[child] >= 0:
                        next_symbol[place[child]] += ink
                    elif count < most:
                        next_node[count], next_parent[count], next_arc[count] = child, node, arc
                        next_blank[count], next_symbol[count], next_prior[count] = 0.0, ink, graph
                        count += 1
        for i in range(size):
            place[beam[i]] = -1
        for i in range(count):
            scores[i] = (next_blank[i] + next_symbol[i]) * next_prior[i]
        least, size = _cut_off(scores[:count], width, best * floor, best), 0
        for i in range(count):
            if scores[i] > least and size < width:
                node = next_node[i]
                if node < 0:
                    node, nodes = nodes, nodes + 1
                    parent[node], arc_in[node], prior[node] = (
                        next_parent[i],
                        next_arc[i],
                        next_prior[i],
                    )
                    first_child[node], sibling[node] = -1, first_child[next_parent[i]]
                    first_child[next_parent[i]] = node
                beam[size], place[node] = node, size
                on_blank[size], on_symbol[size] = next_blank[i], next_symbol[i]
                size += 1

    spelt = np.zeros((size, 2 * len(frames)), np.uint8)
    inks, graphs = np.zeros(size), np.zeros(size)
    for i in range(size):
        node, at = beam[i], spelt.shape[1]
        inks[i] = on_blank[i] + on_symbol[i]
        pending[0], pending_prior[0], depth = targets[arc_in[node]] if node else 0, prior[node], 1
        while depth:
            depth -= 1
            state, so_far = pending[depth], pending_prior[depth]
            graphs[i] += so_far * finals[state]
            for arc in range(first_arcs[state], first_arcs[state + 1]):
                if labels[arc] == 0:
                    pending[depth], pending_prior[depth] = targets[arc], so_far * chances[arc]
                    depth += 1
        while node:
            region, before = regions[targets[arc_in[node]]], parent[node]
            at -= 1
            spelt[i, at] = labels[arc_in[node]]
            if before == 0 or regions[targets[arc_in[before]]] != region:
                at -= 1
                spelt[i, at] = REGION_MARK + region
            node = before
    return spelt, inks, graphs


@numba.njit(cache=True, nogil=True)
def _cut_off(scores: np.ndarray, width: int, low: float, high: float) -> float:
    """A score that at most `width` exceed, found by bisection, which is quicker than sorting."""
    middle = low
    for attempt in range(12):
        above = 0
        for score in scores:
            above += score > middle
        if above > width:
            low = middle
        elif attempt == 0 or above > 0.85 * width:
            return middle
        else:
            high = middle
        middle = max(low, 1e-300) ** 0.5 * high**0.5
    return high * 0.999
