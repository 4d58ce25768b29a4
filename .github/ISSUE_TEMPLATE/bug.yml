name: A wrong answer, or another bug
description: cuvet passed something that fails, failed something that runs, or gave a command that did not work.
labels: [bug]
body:
  - type: textarea
    id: command
    attributes:
      label: The command, and all that it printed
      render: console
    validations:
      required: true
  - type: textarea
    id: truth
    attributes:
      label: What really happens
      description: Paste the error, or say that the program runs. Name the package and its version if it is public.
    validations:
      required: true
  - type: textarea
    id: doctor
    attributes:
      label: The output of cuvet doctor --json
      description: Run it on the machine that has the GPU, with your environment activated. It holds no user name, host name or path of the environment.
      render: json
    validations:
      required: true
  - type: input
    id: version
    attributes:
      label: The output of cuvet --version
    validations:
      required: true
