"""A learning management system's files: collecting a download, rosters, and filling in grade sheets."""
