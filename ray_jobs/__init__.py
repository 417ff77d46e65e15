"""Plan the missing calls, fan them out on Ray, save the replies."""
