"""Chart builders that know no analysis."""
