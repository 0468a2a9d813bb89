"""What a skill is: model, frontmatter, validation and limits."""
