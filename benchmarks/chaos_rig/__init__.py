"""The parts of the chaos benchmark: the processes, the faults, a witness of what was made, and the audit."""
