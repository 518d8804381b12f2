# The agent is penned in by boxes.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 12, y: 0, z: 12}
    - !Item
      name: LightBlock
      positions:
      - !Vector3 {x: 12, y: 0, z: 16}
      - !Vector3 {x: 12, y: 0, z: 8}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 7, y: 1.5, z: 1}
      - !Vector3 {x: 7, y: 1.5, z: 1}
    - !Item
      name: HeavyBlock
      positions:
      - !Vector3 {x: 8, y: 0, z: 12}
      - !Vector3 {x: 16, y: 0, z: 12}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 1, y: 1.5, z: 6.8}
      - !Vector3 {x: 1, y: 1.5, z: 6.8}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 32, y: 0, z: -1}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
