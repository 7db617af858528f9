"""Internal. Decides who hears of a finding, and sends it."""
