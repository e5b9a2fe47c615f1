"""Classical methods: the coupled sparse dictionary, the radial MRF, comparators and floors."""
