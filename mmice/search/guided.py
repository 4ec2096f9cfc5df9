"""The guided search: cheap looks at passages choose the changes, and the whole text is scored only to check them."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace

from mmice.constraints import alike, repeats, touch
from mmice.search.critic import WORD_COST, size_cost
from mmice.search.passage import Passages
from mmice.search.proposals import Proposal, Proposer
from mmice.search.prune import prune
from mmice.search.run import Bounds, Run
from mmice.settings import GuidedSettings
from mmice.text import Change, apply, changes_between, word_list

_MAX_CHANGES = 8  # in one round
_SINGLES = 3  # lone changes tried on the whole text
_FURTHER_EDITS_ROUNDS = 3  # after these, one edit is enough
_COST_SCALE = 10.0  # nats of cost that cut a change's worth to about a third
_ECHO = 80  # characters; the same new word twice within them reads badly
_UNKNOWN_FLAW = 3.0
_SAME_PLACE = 5.0  # what another edit pays for changing the same words in the same way as one already found


def search(run: Run, settings: GuidedSettings) -> Iterator[None]:
    return _Guided(run, settings).search()


class _Guided:
    def __init__(self, run: Run, settings: GuidedSettings) -> None:
        self._run, self._settings = run, settings
        self._original = Passages(run.text)
        self._proposers: dict[str, Proposer] = {}
        # For each beam text, the changes that have given an edit.
        self._spent = {run.text: [change for edit in run.options.constraints.unlike for change in edit]}
        self._found: dict[str, float] = {}  # pruned flips, with their costs
        self._beam: list[str] = []

    def search(self) -> Iterator[None]:
        run, sources = self._run, [self._run.text]
        for patience in range(self._settings.rounds):
            run.begin_round()
            self._beam = []
            for source in sources:
                if source not in self._proposers:
                    self._proposers[source] = Proposer(run, source, self._settings)
                proposals = self._proposers[source].propose(patience)
                for _ in range(run.options.n_edits + 1):
                    if not (yield from self._try(source, proposals, patience)) or len(run.flips) >= run.options.n_edits:
                        break
                if self._satisfied(patience):
                    return
            sources = self._next_sources(sources, patience)

    def _next_sources(self, sources: Sequence[str], patience: int) -> list[str]:
        """Press on from the most promising texts, and at first look again, more widely, at the original."""
        run = self._run
        reached, lead = max(zip(run.margins(sources), sources, strict=True))
        better = [text for text in self._beam if run.candidates[text].margin > reached]
        again = [run.text] if patience < 2 and (self._proposers[run.text].short or run.flips) else []
        return list(dict.fromkeys(again + (better[: max(self._settings.beam - 1, 1)] or [lead])))

    def _satisfied(self, patience: int) -> bool:
        flips = self._run.flips
        return len(flips) >= self._run.options.n_edits or (bool(flips) and patience >= _FURTHER_EDITS_ROUNDS)

    def _try(self, source: str, proposals: Sequence[Proposal], patience: int) -> Generator[None, None, bool]:
        """Look for one more edit among the proposals, and say whether there was one."""
        spent = self._spent.setdefault(source, [])
        fresh = [
            replace(one, cost=one.cost + _SAME_PLACE * sum(_same_way(source, one.change, change) for change in spent))
            for one in proposals
            if not any(touch(one.change, change) and alike(one.change, change) for change in spent)
        ]
        most = 3 + patience if self._proposers[source].short else _MAX_CHANGES
        chosen = yield from self._bisect(source, fresh, most)
        if not chosen:
            return False
        spent.extend(chosen)
        text = apply(source, chosen)
        self._offer(text)
        yield
        text = yield from prune(self._run, text, self._weakest_first(source, chosen))
        self._found[text] = self._cost(text, fresh if source == self._run.text else ())
        self._offer()
        yield
        return True

    def _weakest_first(self, source: str, chosen: Sequence[Change]) -> list[Change]:
        """An edit's changes on the original, the likeliest to be needless first."""
        text = self._run.text
        earlier = changes_between(text, source)
        alone = (changes_between(text, apply(source, [one])) for one in reversed(chosen))
        return [one for changes in alone for one in changes if one not in earlier]

    def _bisect(self, source: str, proposals: Sequence[Proposal], most: int) -> Generator[None, None, Sequence[Change]]:
        """The fewest of the best proposals that flip the text, if any do."""
        run, proposer = self._run, self._proposers[source]
        need, total = -run.margins([source])[0], len(proposer.passages.words)

        def worth(one: Proposal) -> float:
            enough = need * (1 if proposer.short else 4)  # a long text's gains are only estimates
            return -min(one.gain, enough) * math.exp(-one.cost / _COST_SCALE)

        ranked = sorted(proposals, key=worth)
        singles = sorted((one for one in ranked if one.gain > need), key=lambda one: one.cost) if proposer.short else []
        plans = [[one] for one in singles[:_SINGLES] or _apart(ranked)[:_SINGLES]]
        low, high = 0, min(len(_apart(ranked)), most)
        best: Sequence[Proposal] = []
        number = 0
        while plans:
            number, count = number + 1, len(plans[0])
            by_text = {apply(source, [one.change for one in plan]): plan for plan in plans}
            texts = (
                self._check_in_turn(by_text) if count == 1 and (singles or not proposer.short) else run.check(by_text)
            )
            if count == 1 and not proposer.short and (lone := run.flipped(texts)):
                rivals = {apply(source, [one.change]): [one] for one in _rivals(by_text[lone[-1]][0], proposals)}
                texts += self._check_in_turn({text: plan for text, plan in rivals.items() if text not in texts})
                by_text |= rivals
            flips = sorted(run.flipped(texts), key=lambda text: sum(one.cost for one in by_text[text]))
            self._beam = self._promising([*self._beam, *(text for text in texts if text not in flips)])
            bounds = Bounds(low / total, high / total, count / total)
            masks = (one.mask for plan in plans for one in plan)
            run.record(source, number, bounds, masks, texts, [*flips[:1], *self._beam])
            if flips:
                best, high = by_text[flips[0]], count
                self._offer(flips[0])
            else:
                low = count
            yield
            if count == 1 and not proposer.short:  # the whole text has now told what those changes are really worth
                real = {by_text[text][0]: run.candidates[text].margin + need for text in texts}
                ranked = [one for one in ranked if real.get(one, 1) > 0]
                ranked[: len(real)] = sorted(ranked[: len(real)], key=lambda one: -real.get(one, 0))
                high = high if best else max(len(_apart(ranked)), low)
            count = (low + high) // 2 if best else min(high, max(low + 1, low * 2))
            plans = _plans(_apart(ranked), count, 3 if proposer.short else 1) if low < count < high + (not best) else []
        return [one.change for one in best]

    def _check_in_turn(self, by_text: Mapping[str, Sequence[Proposal]]) -> list[str]:
        """Lone changes, each by itself, so that a flip needs no second check. Where one edit is enough, a change
        that costs more than one that flips is passed over."""
        run, cheapest = self._run, math.inf
        texts: list[str] = []
        for text, (one,) in by_text.items():
            if one.cost < cheapest or run.options.n_edits > 1:
                checked = run.check([text])
                texts += checked
                cheapest = one.cost if run.flipped(checked) else cheapest
        return texts

    def _promising(self, texts: Sequence[str]) -> list[str]:
        """The beam: near to the goal, less what it took to get there."""
        run = self._run
        start = run.margins([run.text])[0]

        def progress(text: str) -> float:
            candidate = run.candidates[text]
            return (candidate.margin - start) / (len(candidate.changes) + 1) ** 0.75

        return sorted((text for text in dict.fromkeys(texts) if progress(text) > 0), key=progress, reverse=True)[
            : self._settings.beam
        ]

    def _cost(self, text: str, proposals: Sequence[Proposal]) -> float:
        run = self._run
        known = {changes_between(run.text, apply(run.text, [one.change])): one.cost for one in proposals}
        changes = run.candidates[text].changes
        others = [one for one in changes if (one,) not in known]
        strains = run.critic.strains(self._original, others)
        return sum(known.get((one,), 0) for one in changes) + sum(
            size_cost(run.text, one) + max(strain, -1) + _UNKNOWN_FLAW
            for one, strain in zip(others, strains, strict=True)
        )

    def _offer(self, *unpruned: str) -> None:
        """Set the answer so far. A flip that is not pruned yet stands last, for want of better."""
        run = self._run
        usual = sum(run.candidates[text].distance for text in self._found) / max(len(self._found), 1) or 1.0
        order = sorted(
            self._found, key=lambda text: self._found[text] + WORD_COST * run.candidates[text].distance / usual
        )
        distinct: list[str] = []
        for text in (*order, *unpruned):
            if not any(repeats(run.candidates[text].changes, run.candidates[other].changes) for other in distinct):
                distinct.append(text)
        run.flips = distinct


def _rivals(winner: Proposal, proposals: Sequence[Proposal]) -> list[Proposal]:
    """A long text is first tried with the strongest changes. Where one is enough, a weaker may be too."""
    better = (one for one in proposals if one.cost < winner.cost - 1 and one.gain > winner.gain / 2)
    return sorted(better, key=lambda one: one.cost)[:2]


def _same_way(text: str, first: Change, second: Change) -> bool:
    """Whether both replace, both add or both remove words at one place."""
    growth = [len(word_list(one.new)) - len(word_list(one.span.of(text))) for one in (first, second)]
    return touch(first, second) and (growth[0] == growth[1] or growth[0] * growth[1] > 0)


def _clash(first: Change, second: Change) -> bool:
    return touch(first, second) or (abs(first.start - second.start) < _ECHO and alike(first, second))


def _apart(ranked: Sequence[Proposal]) -> list[Proposal]:
    """The best proposal for each place. Neighbours were not read together, so they do not go in together."""
    chosen: list[Proposal] = []
    for one in ranked:
        if len(chosen) < _MAX_CHANGES and not any(_clash(one.change, other.change) for other in chosen):
            chosen.append(one)
    return chosen


def _plans(ranked: Sequence[Proposal], count: int, variants: int) -> list[list[Proposal]]:
    """The first `count`, and the same with the last swapped for one further down."""
    return [[*ranked[: count - 1], last] for last in ranked[count - 1 : count - 1 + variants]]
