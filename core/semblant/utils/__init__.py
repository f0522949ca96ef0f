"""What everything else uses: errors, arrays, names, reports and tables."""
