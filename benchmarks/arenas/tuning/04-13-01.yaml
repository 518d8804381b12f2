# The agent starts with death on three sides.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 16}
      rotations: [0]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 20, y: 0, z: 22}
      - !Vector3 {x: 14, y: 0, z: 16}
      - !Vector3 {x: 26, y: 0, z: 16}
      rotations: [0, 0, 0]
      sizes:
      - !Vector3 {x: 14, y: 0, z: 2}
      - !Vector3 {x: 2, y: 0, z: 10}
      - !Vector3 {x: 2, y: 0, z: 10}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 34}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
