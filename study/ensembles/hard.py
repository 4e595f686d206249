"""The label that most members give. The soft vote counts as one more voter, which only breaks ties."""

import numpy as np

from study.ensembles.combiner import MemberProbabilities, Vote, headcount


class Hard(Vote):
    title = "hard vote"
    per_bag = True

    def ballots(self, bags: MemberProbabilities) -> MemberProbabilities:
        voters = headcount(bags)
        return {
            family: (np.eye(bag.shape[-1])[bag.argmax(-1)] + bag / voters) / (voters + 1)
            for family, bag in bags.items()
        }
