"""What happens during the build, before the interpreter's memory is saved as the component."""
