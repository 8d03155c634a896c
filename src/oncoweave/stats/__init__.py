"""Statistical methods: arrays in, frozen dataclasses out."""
