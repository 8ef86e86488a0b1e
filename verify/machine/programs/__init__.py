"""The paper's programs as controllers. Each checks its own result, and holds its meter against the bounds."""
