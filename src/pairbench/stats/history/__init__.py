"""From comparisons of commits to levels and culprits."""
