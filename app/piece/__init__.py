"""The Piece tab: a tray of picks from any answers, which are trimmed, ordered and saved together."""
