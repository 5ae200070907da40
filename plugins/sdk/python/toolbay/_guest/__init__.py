"""The part of the SDK that runs only inside the component, against the generated bindings."""
