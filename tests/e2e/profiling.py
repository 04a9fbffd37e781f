"""What the tests of the sampler share: recording a profile, and reading its stacks."""

from collections import Counter

from support import ASSAY, assay, records_of, run


class Profile:
    """Runs `assay run --profile ARGUMENTS`, under the command `within` if there is one."""

    def __init__(self, *arguments, within=(), program=ASSAY, **options):
        self.result = run(
            *within, program, "run", "--force", "-o", "p.assay", "--profile", *arguments, **options
        )
        self.records = records_of("p.assay")
        (self.header,) = self.of_type("profile")
        (self.totals,) = self.of_type("profile_end")
        self.stacks = Counter()
        for line in assay("export", "--format", "folded", "p.assay").stdout.splitlines():
            frames, _, count = line.rpartition(" ")
            self.stacks[tuple(frames.split(";"))] += int(count)
        # Samples that differ in weight, as timers' do, are exported by weight.
        total = self.total_weight = sum(self.stacks.values())
        if total > self.totals["samples"]:
            for stack, weight in self.stacks.items():
                self.stacks[stack] = weight * self.totals["samples"] / total

    def of_type(self, kind):
        return [record for record in self.records if record["type"] == kind]

    def count(self, *calls):
        """The samples whose stack has these names in a row, outermost first. A name may end in *."""

        def matches(frame, name):
            return name.strip("*") in frame if name.endswith("*") else frame == name

        return sum(
            count
            for stack, count in self.stacks.items()
            if any(all(map(matches, stack[at:], calls)) for at in range(len(stack) - len(calls) + 1))
        )

    def share(self, *calls):
        return self.count(*calls) / self.totals["samples"]

    def weight(self, *calls):
        return self.share(*calls) * self.total_weight

    def whole_share(self):
        return 1 - (self.totals["cut"] + self.totals["broken"]) / self.totals["samples"]
