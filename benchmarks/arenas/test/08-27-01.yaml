# Good and bad goals roll behind opposite screens.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 1.4
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 3, y: 0, z: 20}
      rotations: [90]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 24, y: 0, z: 7}
      - !Vector3 {x: 24, y: 0, z: 33}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 14}
      - !Vector3 {x: 1, y: 3, z: 14}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 30, y: 0, z: 22}
      rotations: [180]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: BadGoalBounce
      positions:
      - !Vector3 {x: 35, y: 0, z: 18}
      rotations: [0]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
