# Yellow food beyond the green, which must come last.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 3
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 12}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 10, y: 0, z: 28}
      - !Vector3 {x: 20, y: 0, z: 32}
      - !Vector3 {x: 30, y: 0, z: 28}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
