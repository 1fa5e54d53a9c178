"""One reader per label format. Each gives `Entry` objects, and lists what it cannot read."""
