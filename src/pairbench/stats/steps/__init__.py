"""Finding where series change level, and which of those changes the machine made.

The model, in logarithms wherever a case's values are positive, is

    value[case, commit] = level[case, commit] + machine[case, commit] + scatter[case, commit]

- A **level** is flat, except for a few steps and ramps. These are what is reported.
- The **machine** is a few patterns over the commits, of which each case has its own share. It has
  no level: whatever lasts belongs to the cases' levels, and `moves` says if a runner caused it.
  At each commit it is known only from the cases that were measured there.
- The **scatter** is a case's own. It may have any shape, and neighbours may be correlated.

`suite` fits the levels and the machine in turn. `series` fits one case's level, which changes
where its values leap (`leaps`) or where their ranks differ (`ranks`). Other cases tell a case's
noise only while they stay put, so a crowd's leap must be rare in the noise that it shares as well.
Values that were measured against an anchor have no machine and a known scatter, so `paired` is all
that they need.
"""
