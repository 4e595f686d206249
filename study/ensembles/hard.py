"""The label that most members give. The soft vote counts as one more voter, which only breaks ties."""

import numpy as np

from study.ensembles.combiner import MemberProbabilities, Vote, headcount


class Hard(Vote):
    title = "hard vote"
    per_bag = True

    def ballots(self, votes: MemberProbabilities) -> MemberProbabilities:
        voters = headcount(votes)
        return {
            family: (np.eye(bag.shape[-1])[bag.argmax(-1)] + bag / voters) / (voters + 1)
            for family, bag in votes.items()
        }
